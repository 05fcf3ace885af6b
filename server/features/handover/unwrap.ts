// An agent's history keeps each prompt as Beckon sent it. This takes Beckon's own words to the model out again.

/** How each of Beckon's bracketed notes begins. */
const NOTE_OPENINGS = [
  "[An additional message",
  "[Ask mode: ",
  "[Commands run in a sandbox, ",
  "[Plan mode: ",
  "[The owner has ended plan mode",
  "[The owner has taken back changes ",
  "[The owner's rules can spare ",
  "[This was your task:",
  "[To show the owner a picture",
  "[You had made these calls for it:",
  "[You now work in the folder ",
  "[Your folder, or how your actions ",
];

// An agent cuts a title short, so each of these may end with the text.
const ACCOUNT = /\[Earlier in this conversation\..*?(\[End of the record\.\]|$)/gs;
const NOTE = new RegExp(`(${NOTE_OPENINGS.map(RegExp.escape).join("|")}).*?(\\](?!\\()|$)`, "gs");
const CUT_OPENING = /(\[[^[\]]{3,40}?)(…|\.\.\.)?$/;
const ATTACHMENT = /\[Attached file \([^)\n]*\): (?:[^\]\n]*\/)?([^\]\n/]*)(\]|$)/g;
const AUTOMATED =
  /^\[relay (message|schedule|event)[^\]]*\].*?((approves nothing|may not be watching)\.( Your reply goes back to it\.)?\s*|$)/s;

/** Empty if it was all Beckon's. What the owner did not write still says so. */
export function unwrapPrompt(sent: string): string {
  const text = sent
    .replace(ACCOUNT, "")
    .replace(NOTE, "")
    .replace(ATTACHMENT, "Attached: $1")
    .replace(CUT_OPENING, (whole, start: string) =>
      NOTE_OPENINGS.some((each) => each.startsWith(start)) ? "" : whole,
    )
    .trim()
    .replace(/^Message: (?=\s*\/)/, "");
  if (!AUTOMATED.test(text)) return text;
  const said = text.replace(AUTOMATED, "");
  return said ? `Automated message: ${said}` : "Automated message";
}
