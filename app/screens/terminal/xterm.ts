// xterm.js, made to work under the app's Content-Security-Policy, with a finger, and as one of several views of a screen.
import { FitAddon } from "@xterm/addon-fit";
import { type ITheme, Terminal } from "@xterm/xterm";
import { MOST_TERMINAL_SIZE, SCROLLBACK_LINES, type TerminalSize } from "../../../shared/features/jobs.ts";

const dark = matchMedia("(prefers-color-scheme: dark)");

/** The runner's own xterm.js answers these, once, whether or not a device is looking. */
const CSI_QUESTIONS = [
  { final: "c" },
  { prefix: ">", final: "c" },
  { final: "n" },
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" },
  { prefix: "?", intermediates: "$", final: "p" },
];
const OSC_COLOURS = [4, 10, 11, 12];

// The policy forbids the style attribute, by which xterm.js colours a span, but not the same change through CSSOM.
HTMLSpanElement.prototype.setAttribute = function (this: HTMLSpanElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};

export function openXterm(parent: HTMLElement) {
  const terminal = new Terminal({
    fontFamily: variable("--mono"),
    fontSize: 13,
    lineHeight: 1.15,
    minimumContrastRatio: 4.5,
    scrollback: SCROLLBACK_LINES,
    theme: theme(),
    logLevel: "off",
  });
  const fit = new FitAddon();
  const listening = new AbortController();
  terminal.loadAddon(fit);
  const sheets = withoutStyleElements(() => terminal.open(parent));
  for (const question of CSI_QUESTIONS) terminal.parser.registerCsiHandler(question, () => true);
  for (const code of OSC_COLOURS) terminal.parser.registerOscHandler(code, (data) => data.includes("?"));
  terminal.parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true);
  const recolour = (): void => {
    terminal.options.theme = theme();
  };
  dark.addEventListener("change", recolour, { signal: listening.signal });
  scrollByTouch(terminal, parent, listening.signal);

  return {
    terminal,
    /** The size that would fill its parent. */
    fittingSize(): TerminalSize {
      const { cols, rows } = fit.proposeDimensions() ?? terminal;
      return {
        cols: Math.min(cols || terminal.cols, MOST_TERMINAL_SIZE.cols),
        rows: Math.min(rows || terminal.rows, MOST_TERMINAL_SIZE.rows),
      };
    },
    close(): void {
      listening.abort();
      terminal.dispose();
      document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => !sheets.includes(sheet));
    },
  };
}

/**
 * The policy forbids style elements too. For each that `draw` asks for, it gets a stand-in that fills a constructed
 * sheet. The option `documentOverride` would reach only some of them.
 */
function withoutStyleElements(draw: () => void): CSSStyleSheet[] {
  const sheets: CSSStyleSheet[] = [];
  const create = document.createElement.bind(document);
  document.createElement = (name: string): HTMLElement => {
    if (name !== "style") return create(name);
    const sheet = new CSSStyleSheet();
    sheets.push(sheet);
    return Object.defineProperty(create("template"), "textContent", { set: (css) => sheet.replaceSync(css) });
  };
  try {
    draw();
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
  document.adoptedStyleSheets.push(...sheets);
  return sheets;
}

/** xterm.js scrolls only by wheel. A full-screen program has no lines above, and gets a wheel's events instead. */
function scrollByTouch(terminal: Terminal, parent: HTMLElement, signal: AbortSignal): void {
  function follow({ target, touches: [start] }: TouchEvent): void {
    if (!start || !target) return;
    let lastY = start.clientY;
    function move({ touches: [touch] }: TouchEvent): void {
      const lineHeight = (terminal.element?.clientHeight ?? 0) / terminal.rows;
      const lines = touch ? Math.trunc((lastY - touch.clientY) / lineHeight) : 0;
      if (!touch || !lines) return;
      lastY -= lines * lineHeight;
      const { clientX, clientY } = touch;
      const wheel = { deltaY: lines, deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
      if (terminal.buffer.active.type === "normal") terminal.scrollLines(lines);
      else terminal.element?.dispatchEvent(new WheelEvent("wheel", wheel));
    }
    // A touch stays with the span on which it began, which leaves the page when its row is drawn again.
    const touched = target as HTMLElement;
    touched.addEventListener("touchmove", move, { passive: true });
    touched.addEventListener("touchend", () => touched.removeEventListener("touchmove", move), {
      once: true,
    });
  }
  parent.addEventListener("touchstart", follow, { passive: true, signal });
}

function variable(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

function theme(): ITheme {
  return {
    background: variable("--surface"),
    foreground: variable("--text"),
    cursor: variable("--accent"),
    cursorAccent: variable("--surface"),
    selectionBackground: variable("--edge"),
    red: variable("--urgent"),
    green: variable("--string"),
    yellow: variable("--warning"),
    blue: variable("--name"),
    magenta: variable("--keyword"),
    cyan: variable("--accent"),
  };
}
