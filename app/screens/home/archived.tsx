import type { VNode } from "preact";
import { Empty } from "../../ui/feedback.tsx";
import { Screen } from "../../ui/screen.tsx";
import { PagedList } from "./paged-list.tsx";

export function Archived(): VNode {
  return (
    <Screen title="Archived">
      <PagedList filter={{ archived: true }}>
        <Empty title="Nothing is archived">
          <p>Archive a conversation from its menu to put it away without deleting it.</p>
        </Empty>
      </PagedList>
    </Screen>
  );
}
