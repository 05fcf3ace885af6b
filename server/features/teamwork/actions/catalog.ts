import type { RelayAction } from "../action.ts";
import { ask, listQuestions, withdraw } from "./asking.ts";
import { answerQuestion, archive, stop, updateSession } from "./managing.ts";
import { createSession, send, wait } from "./prompting.ts";
import { listSessions, readSession, readTaskOutput } from "./reading.ts";
import { listRelays, relayInfo, usage } from "./relays.ts";
import { listSchedules, schedule, unschedule } from "./scheduling.ts";
import { listSubscriptions, subscribe, transferSubscriptions, unsubscribe } from "./watching.ts";

export const actions: Record<string, RelayAction> = {
  list_relays: listRelays,
  relay_info: relayInfo,
  usage,
  list_sessions: listSessions,
  read_session: readSession,
  read_task_output: readTaskOutput,
  wait,
  send,
  create_session: createSession,
  update_session: updateSession,
  answer_question: answerQuestion,
  stop,
  archive,
  subscribe,
  unsubscribe,
  list_subscriptions: listSubscriptions,
  transfer_subscriptions: transferSubscriptions,
  schedule,
  list_schedules: listSchedules,
  unschedule,
  ask,
  list_questions: listQuestions,
  withdraw,
};
