// Titles are few and short, so their tokens are kept in memory, from the first search on.
import type { Context } from "../context.ts";
import { indexedForm, type Term } from "./text.ts";

/** Gives the ids of the conversations whose titles have every term, latest first. */
export type FindTitles = (terms: Term[]) => string[];

interface Title {
  id: string;
  form: string;
  activityAt: number;
}

export function createTitleSearch({ store, events }: Pick<Context, "store" | "events">): FindTitles {
  let titles: Map<string, Title> | undefined;

  function readAll(): Map<string, Title> {
    const sql = "SELECT id, title, activity_at AS activityAt FROM conversations ORDER BY activity_at";
    const rows = store.all<{ id: string; title: string; activityAt: number }>(sql);
    return new Map(rows.map(({ id, title, activityAt }) => [id, { id, form: formOf(title), activityAt }]));
  }

  events.listen(({ relay }) => {
    for (const { event } of relay) {
      if (event.type === "conversation_deleted") titles?.delete(event.conversationId);
      if (event.type !== "conversation") continue;
      const { id, title, activityAt } = event.conversation;
      titles?.set(id, { id, form: formOf(title), activityAt: Date.parse(activityAt) });
    }
  });

  return (terms) => {
    titles ??= readAll();
    const wanted = terms.map(({ keys, prefix }) => ` ${keys.join(" ")}${prefix ? "" : " "}`);
    const found: Title[] = [];
    titles.forEach((title) => {
      if (wanted.every((tokens) => title.form.includes(tokens))) found.push(title);
    });
    return found.sort((a, b) => b.activityAt - a.activityAt).map(({ id }) => id);
  };
}

function formOf(title: string): string {
  return ` ${indexedForm(title)} `;
}
