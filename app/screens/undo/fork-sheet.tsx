import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { newId } from "../../relay/id.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem, Spinner } from "../../ui/feedback.tsx";
import { useLocation } from "../../ui/location.ts";
import { Option } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { useProviders } from "../providers/status.tsx";

const GO_ON = "Go on with the task from where it was left.";

export interface ForkSheetProps {
  conversation: Conversation;
  /** The fork knows all before this message, and has it in its box. */
  messageId?: string;
  /** The task goes to another agent, and this conversation is stopped. */
  handsOver?: boolean;
  onClose(): void;
}

export function ForkSheet({ conversation, messageId, handsOver, onClose }: ForkSheetProps): VNode {
  const relay = useRelay();
  const { route } = useLocation();
  const { id, cwd, turn, pausedUntil } = conversation;
  const providers = useProviders();
  const isLocal = cwd.startsWith("/");
  const repository = useResource(async () =>
    isLocal ? relay.call("GET /api/repository", { query: { cwd: conversation.sourceCwd ?? cwd } }) : null,
  );
  const action = useAction();
  const [chosenId, setChosenId] = useState(conversation.provider);
  const [wantsWorktree, setWantsWorktree] = useState(!handsOver);

  const offered = providers.value?.filter(
    (each) =>
      (each.place === "repository") !== isLocal &&
      (each.id === conversation.provider ? !handsOver : each.state === "ready" && each.id !== "demo"),
  );
  const provider = offered?.find((each) => each.id === chosenId) ?? offered?.[0];
  const canBranch = repository.value?.repository && !repository.value.obstacle;
  const worktree = (canBranch && wantsWorktree) || undefined;
  const obstacle =
    conversation.archived && conversation.sourceCwd
      ? "An archived conversation gives up its worktree. Choose Unarchive in the menu first."
      : undefined;
  const stopsSource = handsOver && Boolean(turn ?? pausedUntil);
  // The same choices keep the same id, so trying again after a lost reply makes no second fork.
  const forkId = useMemo(newId, [provider?.id, worktree]);

  async function fork(): Promise<void> {
    const body = { id: forkId, messageId, provider: provider?.id, worktree };
    const { message, ...made } = await relay.call("POST /api/conversations/:id/fork", {
      params: { id },
      body,
    });
    relay.overview.addConversations([made]);
    relay.drafts.restoreMessage(forkId, message?.text ?? (handsOver ? GO_ON : ""), message?.attachments);
    if (stopsSource)
      await relay.outbox.send({
        type: "stop",
        id: newId(),
        conversationId: id,
        turnId: turn?.id,
        hold: true,
      });
    onClose();
    route(`/c/${forkId}`);
  }

  return (
    <Sheet title={handsOver ? "Continue with…" : "Fork"} onClose={onClose}>
      <p class="hint">
        {handsOver
          ? "A new conversation begins, and its agent gets a shortened account of this one."
          : `A new conversation that knows ${messageId ? "all before this message" : "all of this one"}.`}{" "}
        {stopsSource ? "This one is stopped." : "This one stays as it is."}
      </p>
      <Fetched from={providers}>
        {() => (
          <div class="group" role="radiogroup" aria-label="Agent">
            {offered?.map((each) => (
              <Option
                key={each.id}
                type="radio"
                name="provider"
                label={each.label}
                checked={each === provider}
                onChange={() => setChosenId(each.id)}
              />
            ))}
          </div>
        )}
      </Fetched>
      {offered?.length === 0 && (
        <p>
          No other agent is ready. <a href={relay.link("/settings/providers")}>Set one up in Settings.</a>
        </p>
      )}
      {canBranch && (
        <div class="group">
          <Option
            type="checkbox"
            label="In a worktree of its own"
            description={
              wantsWorktree
                ? `On a new branch, with the files as they ${messageId ? "were before this message" : "are now"}`
                : "Without one, it shares this folder and its files"
            }
            checked={wantsWorktree}
            onChange={setWantsWorktree}
          />
        </div>
      )}
      <div class="stack sheet-dock">
        <Problem>{obstacle ?? action.problem ?? repository.problem}</Problem>
        <button
          type="button"
          class="button primary"
          disabled={!provider || Boolean(obstacle) || repository.value === undefined || action.busy}
          onClick={() => action.run(fork)}
        >
          {action.busy && <Spinner />}{" "}
          {handsOver && provider ? `Continue with ${provider.label}` : handsOver ? "Continue" : "Fork"}
        </button>
      </div>
    </Sheet>
  );
}
