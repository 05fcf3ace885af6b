import type { Item } from "../../../../shared/conversations/items.ts";

export interface ItemProps<Kind extends Item["kind"] = Item["kind"]> {
  item: Item & { kind: Kind };
  conversationId: string;
  /** More text may be appended to it. */
  growing: boolean;
}
