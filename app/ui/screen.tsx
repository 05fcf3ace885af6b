import type { ComponentChildren, VNode } from "preact";
import { OpenQuestions } from "../screens/cards/open-questions.tsx";
import { Header } from "./header.tsx";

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
      <div class="scroller">
        <div class="page">{children}</div>
      </div>
      {dock && <div class="dock">{dock}</div>}
    </>
  );
}
