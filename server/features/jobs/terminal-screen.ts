// What a job's terminal shows. The runner keeps it in an xterm.js that draws nothing, so that it can give any device
// the whole screen at any time.
import { type ITerminalAddon, Terminal } from "@xterm/headless";
import { SCROLLBACK_LINES, type TerminalSize } from "../../../shared/features/jobs.ts";
import { endOf } from "../../../shared/text/clip.ts";

interface ScreenOwner {
  /** The screen now shows this too. */
  onShown(data: string): void;
  /** Answers a program that asked the terminal something, such as where the cursor is. */
  reply(data: string): void;
}

// An import would bring in the add-on's types, and with them the browser's in place of Bun's.
const { SerializeAddon }: { SerializeAddon: new () => ITerminalAddon & { serialize(): string } } =
  import.meta.require("@xterm/addon-serialize");

/** A program cannot be made to wait, so of a flood only the end is shown. */
const MOST_WAITING = 512 * 1024;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the start of an escape sequence
const UNFINISHED_ESCAPE = /\x1b(\[[0-?]{0,64}[ -/]?|\][^\x07\x1b]{0,1000}|[()])?$/;
/** The serializer leaves these out: whether the cursor shows, and how the mouse is reported. */
const UNSERIALIZED_MODES = [25, 1006];

export function createTerminalScreen(size: TerminalSize, owner: ScreenOwner) {
  const terminal = new Terminal({
    ...size,
    scrollback: SCROLLBACK_LINES,
    allowProposedApi: true,
    logLevel: "off",
  });
  const serializer = new SerializeAddon();
  const decoder = new TextDecoder();
  const modes = new Map<number, string>();
  let scrollRegion = "";
  let waiting = "";
  let isParsing = false;

  terminal.loadAddon(serializer);
  terminal.onData(owner.reply);
  // Each handler returns false, so that xterm.js obeys the sequence too.
  for (const final of ["h", "l"]) {
    terminal.parser.registerCsiHandler({ prefix: "?", final }, (given) => {
      for (const mode of UNSERIALIZED_MODES)
        if (given.includes(mode)) modes.set(mode, `\x1b[?${mode}${final}`);
      return false;
    });
  }
  terminal.parser.registerCsiHandler({ final: "r" }, (rows) => {
    scrollRegion = `\x1b[${rows.join(";")}r`;
    return false;
  });
  terminal.parser.registerEscHandler({ final: "c" }, () => {
    modes.clear();
    scrollRegion = "";
    return false;
  });

  function parse(): void {
    // A device that joined in the middle of a sequence would print the rest of it.
    const data = waiting.replace(UNFINISHED_ESCAPE, "");
    waiting = waiting.slice(data.length);
    isParsing = data !== "";
    if (!isParsing) return;
    terminal.write(data, () => {
      owner.onShown(data);
      // From inside this callback, xterm.js would go on parsing and let nothing else run.
      setTimeout(parse);
    });
  }

  return {
    write(chunk: Uint8Array): void {
      waiting += decoder.decode(chunk, { stream: true });
      if (waiting.length > MOST_WAITING) waiting = endOf(waiting, MOST_WAITING / 2);
      if (!isParsing) parse();
    },
    resize({ cols, rows }: TerminalSize): void {
      terminal.resize(cols, rows);
      scrollRegion = "";
    },
    size: (): TerminalSize => ({ cols: terminal.cols, rows: terminal.rows }),
    /** What makes an empty terminal of the same size look and behave like this one. */
    serialize(): string {
      const { cursorX, cursorY } = terminal.buffer.active;
      // Setting a region moves the cursor.
      const region = scrollRegion && `${scrollRegion}\x1b[${cursorY + 1};${cursorX + 1}H`;
      return serializer.serialize() + [...modes.values()].join("") + region;
    },
  };
}
