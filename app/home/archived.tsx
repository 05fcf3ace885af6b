import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Screen } from "../frame/screen.tsx";
import { Empty } from "../ui/feedback.tsx";
import { MoreButton } from "../ui/more-button.tsx";
import { Fetched, useResource } from "../ui/resource.tsx";
import { ConversationRows, fetchPage, listed } from "./conversation-list.tsx";

export function Archived(): VNode {
  const [cursor, setCursor] = useState<string>();
  const page = useResource(async () => ({ next: await fetchPage({ archived: true, cursor }) }), {
    key: cursor,
  });
  const rows = listed({ archived: true });
  return (
    <Screen title="Archived">
      <ConversationRows rows={rows} />
      <Fetched from={page}>
        {({ next }) => (
          <>
            {next && <MoreButton load={async () => setCursor(next)}>Show more</MoreButton>}
            {rows.length === 0 && (
              <Empty title="Nothing is archived">
                <p>Archive a conversation from its menu to put it away without deleting it.</p>
              </Empty>
            )}
          </>
        )}
      </Fetched>
    </Screen>
  );
}
