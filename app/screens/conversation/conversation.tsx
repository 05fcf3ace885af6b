import type { VNode } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { useRelay } from "../../relay/relay.ts";
import { createTranscript } from "../../relay/transcript.ts";
import { folderName } from "../../ui/file-labels.ts";
import { Header } from "../../ui/header.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { OpenQuestions, Screen } from "../../ui/screen.tsx";
import { Outcomes } from "../cards/outcomes.tsx";
import { UnsentReview } from "../changes/unsent-review.tsx";
import { StateLabel } from "../home/state-label.tsx";
import { Composer } from "./composer.tsx";
import { Menu } from "./menu.tsx";
import { TranscriptView } from "./transcript-view.tsx";

const PullRequestLine = lazy(
  async () => (await import("../shipping/pull-request.tsx")).PullRequestLine,
  () => null,
);

export function ConversationScreen({ id }: { id: string }): VNode {
  const relay = useRelay();
  const conversation = relay.overview.conversations.value.get(id);
  return conversation ? <Opened key={id} conversation={conversation} /> : <Unlisted key={id} id={id} />;
}

/** A conversation that is not in the overview, because it is old, archived or deleted. */
function Unlisted({ id }: { id: string }): VNode {
  const relay = useRelay();
  const found = useResource(async () =>
    relay.overview.addConversations([await relay.call("GET /api/conversations/:id", { params: { id } })]),
  );
  return (
    <Screen title="Conversation">
      <Fetched from={found}>{() => null}</Fetched>
      {found.problem && <Outcomes />}
    </Screen>
  );
}

function Opened({ conversation }: { conversation: Conversation }): VNode {
  const relay = useRelay();
  const { id, title, providerLabel, cwd, sourceCwd, movedFrom, branch, attached } = conversation;
  const transcript = useMemo(() => createTranscript(relay, id), [relay, id]);
  useLayoutEffect(transcript.open, [transcript]);

  const status = (
    <>
      <StateLabel conversation={conversation} /> · {providerLabel} ·{" "}
      {folderName(sourceCwd ?? movedFrom ?? cwd)}
      {branch && ` · ${branch}`}
    </>
  );
  return (
    <>
      <Header title={title} status={status} parent="/">
        <OpenQuestions conversationId={id} />
        <Menu conversation={conversation} />
      </Header>
      <TranscriptView conversation={conversation} transcript={transcript} />
      <div class="dock">
        {conversation.pullRequest && <PullRequestLine conversation={conversation} />}
        <UnsentReview conversationId={id} />
        {attached ? (
          <p class="hint">
            This agent was started elsewhere. It can ask you here, but you prompt it where it runs.
          </p>
        ) : (
          <Composer conversation={conversation} transcript={transcript} />
        )}
      </div>
    </>
  );
}
