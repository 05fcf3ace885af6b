const MEBIBYTE = 1024 * 1024;

/** Input past one of these is refused. `docs/api.md` states each. */
export const limits = {
  /** Room for the longest prompt even when JSON escapes every character of it. */
  bodyBytes: 8 * MEBIBYTE,
  promptBytes: MEBIBYTE,
  queuedPrompts: 100,
  attachmentsPerMessage: 20,
  pathsPerUndo: 100_000,
  titleCharacters: 200,
  pathCharacters: 4096,
  answerCharacters: 100_000,
  questionCharacters: 10_000,
  questionsPerCall: 4,
  choicesPerCard: 32,
  labelCharacters: 1000,
  patternCharacters: 300,
  rulesPerProject: 200,
  formFields: 50,
  openCardsPerConversation: 50,
  itemsPerPage: 500,
  /** Of the items' stored text and details. A page ends early here, but has one item at least. */
  pageBytes: 4_000_000,
  conversationsPerPage: 200,
  commandCharacters: 10_000,
  /** Commands and terminals that the owner runs by hand, over all conversations. */
  runningJobs: 20,
  socketFrameBytes: 4096,
} as const;
