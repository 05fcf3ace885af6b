export interface Passage {
  text: string;
  isCode: boolean;
}

/** Splits a message at its code fences. One that is never closed stays text, as typed. */
export function splitAtFences(message: string): Passage[] {
  const passages: Passage[] = [];
  let from = 0;
  let opening: RegExpExecArray | undefined;
  const addText = (text: string): void => {
    if (text.trim()) passages.push({ text: text.replace(/^\n+/, "").trimEnd(), isCode: false });
  };
  for (const fence of message.matchAll(/^(`{3,})([\w+#.-]*)[ \t]*$/gm)) {
    const [line, marker = "", language] = fence;
    if (!opening) opening = fence;
    else if (!language && marker.length >= (opening[1] ?? "").length) {
      addText(message.slice(from, opening.index));
      passages.push({
        text: message.slice(opening.index + opening[0].length + 1, fence.index - 1),
        isCode: true,
      });
      from = fence.index + line.length;
      opening = undefined;
    }
  }
  if (from === 0) return [{ text: message, isCode: false }];
  addText(message.slice(from));
  return passages;
}
