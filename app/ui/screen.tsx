import type { ComponentChildren, VNode } from "preact";
import { conversationPath } from "../../shared/sync/push.ts";
import { count } from "../../shared/text/count.ts";
import { openCards } from "../relay/relays.ts";
import { Empty } from "./feedback.tsx";
import { Header } from "./header.tsx";
import { useLocation } from "./location.ts";

interface ScreenProps {
  title: string;
  parent?: string;
  /** Stays at the bottom, in reach of a thumb. */
  dock?: ComponentChildren;
  children: ComponentChildren;
}

/** An ordinary screen: a header that leads to any open card, above a page that scrolls. */
export function Screen({ title, parent = "/", dock, children }: ScreenProps): VNode {
  return (
    <>
      <Header title={title} parent={parent}>
        <OpenQuestions />
      </Header>
      <Page dock={dock}>{children}</Page>
    </>
  );
}

/** What a screen has below its header. */
export function Page({ dock, children }: Pick<ScreenProps, "dock" | "children">): VNode {
  return (
    <>
      <div class="scroller">
        <div class="page">{children}</div>
      </div>
      {dock && <div class="dock">{dock}</div>}
    </>
  );
}

/** A button that counts the open cards and leads to the newest. */
export function OpenQuestions({ conversationId }: { conversationId?: string }): VNode | null {
  const { route } = useLocation();
  const latest = openCards.value.at(-1);
  if (!latest) return null;
  const amount = openCards.value.length;
  const here = latest.conversationId === conversationId;
  const where = here ? "" : ` latest in ${latest.conversationTitle}`;
  return (
    <button
      type="button"
      class="open-questions"
      aria-label={`${count(amount, "open question")}${where}`}
      onClick={() =>
        here ? revealCard(latest.id) : route(conversationPath(latest.conversationId, latest.id))
      }
    >
      <span>
        <b>{amount} open</b>
        <span>{where && ` ${amount === 1 ? "question" : "questions"} ·${where}`}</span>
      </span>
    </button>
  );
}

export function revealCard(cardId: string): void {
  document.querySelector(`[data-card="${CSS.escape(cardId)}"]`)?.scrollIntoView({ block: "start" });
}

export function NotFound(): VNode {
  return (
    <Screen title="Not found">
      <Empty title="There is nothing at this address">
        <a class="button" href="/">
          Go to Home
        </a>
      </Empty>
    </Screen>
  );
}
