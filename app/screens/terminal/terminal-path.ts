/** Without a job it leads to the conversation's shell. With one, to that job's terminal. */
export function terminalPath(conversationId: string, jobId?: string): string {
  return `/c/${conversationId}/terminal${jobId ? `?job=${jobId}` : ""}`;
}
