export function fileScreenUrl(
  conversationId: string,
  { path, line }: { path: string; line?: number },
): string {
  return `/c/${conversationId}/file?path=${encodeURIComponent(path)}${line ? `&line=${line}` : ""}`;
}
