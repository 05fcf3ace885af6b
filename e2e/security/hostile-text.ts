import * as fc from "fast-check";

const PIECES = [
  ...[
    "<script>alert(1)</script>",
    '<img src=x onerror="alert(1)">',
    '<iframe src="/">',
    "<style>*{}</style>",
    "<form>",
    "</p>",
  ],
  ...[
    "[a](javascript:alert(1))",
    "[a](JaVa\tScript:x)",
    "![a](http://127.0.0.1:1/x.png)",
    "<javascript:x>",
    "[a](data:text/html,x)",
  ],
  ...[
    "[a]: vbscript:x\n\n[a]",
    "&lt;",
    "&#106;",
    "```html\n",
    "`",
    "| a |\n|-|\n",
    "> ",
    "- ",
    "# ",
    "**",
    "[",
    "](",
    ")",
  ],
  ...[
    "\r\nSet-Cookie: a=b",
    "\n",
    "\n\n",
    '"',
    "'",
    ";",
    "\\",
    "%0d%0a",
    "\u202e",
    "\u2028",
    "🐑",
    "é",
    " ",
    "word",
  ],
];

/** Text made of what would break out of a page, a header or a line. */
export const hostileText = fc
  .string({ unit: fc.constantFrom(...PIECES), minLength: 1, maxLength: 12 })
  .filter((text) => text.trim() !== "");
