// Seeded properties: what agents and people write stays text, and our own parsers read what they should.

import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { readEventLines } from "../../app/screens/teamwork/event-lines.ts";
import { facesOf } from "../../server/core/cards/requests.ts";
import { cardContent, payloadOf, pushMessageOf } from "../../server/core/push/messages.ts";
import { actions } from "../../server/features/teamwork/actions/catalog.ts";
import { Failure } from "../../server/features/teamwork/failure.ts";
import { readInput } from "../../server/features/teamwork/input.ts";
import { lineOf } from "../../server/features/teamwork/watches/wording.ts";
import { sendFile } from "../../server/platform/files/send-file.ts";
import { readNumber } from "../../shared/cards/typed-number.ts";
import { oneLine } from "../../shared/text/clip.ts";
import { createLineSplitter } from "../../shared/text/lines.ts";
import { hostileText } from "./hostile-text.ts";

const holds = (property: fc.Property<unknown[]>) => fc.assert(property, { seed: 9, numRuns: 200 });

test("a file's name cannot leave its header, and arrives whole", async () => {
  await holds(
    fc.property(hostileText, (text) => {
      const name = text.replaceAll("/", "");
      const { headers } = sendFile(new Request("http://localhost"), `/nowhere/${name}`, undefined);
      const [, encoded] =
        /^attachment; filename="[\w .-]*"; filename\*=UTF-8''([\w%.~!-]*)$/.exec(
          headers.get("content-disposition") ?? "",
        ) ?? [];
      expect(decodeURIComponent(encoded ?? "")).toBe(name);
    }),
  );
});

test("a notification fits a push, leads to its card, and shows nothing when text is hidden", async () => {
  const [id, conversationId] = [crypto.randomUUID(), crypto.randomUUID()];
  await holds(
    fc.property(hostileText, hostileText, fc.integer({ min: 1, max: 40 }), (title, text, times) => {
      const options = [1, 2, 3].map((n) => ({ label: `${n} private ${text}` }));
      const [face] = facesOf({
        kind: "question",
        questions: [{ question: `private ${text.repeat(times)}`, options }],
      });
      const content = cardContent(
        {
          id,
          conversationId,
          conversationTitle: `private ${title}`,
          createdAt: "2030-01-01T00:00:00Z",
          ...face,
        },
        1,
      );
      const message = pushMessageOf(content, false, 1);
      expect(message.path).toBe(`/c/${conversationId}?card=${id}`);
      expect(options.map(({ label }) => label)).toEqual(expect.arrayContaining(message.card.buttons));
      expect(Buffer.byteLength(JSON.stringify(payloadOf(message, "https://relay.example.net")))).toBeLessThan(
        3993,
      );
      expect(JSON.stringify(pushMessageOf(content, true, 1))).not.toContain("private");
    }),
  );
});

test("an event's row shows the fields that it was given, and no others", async () => {
  await holds(
    fc.property(hostileText, hostileText, (title, said) => {
      const text = `${said}" title="Forged`;
      const rows = readEventLines(lineOf({ key: "k", type: "turn_end", title, text, fields: {} }, "this"));
      expect(rows).toEqual([
        { headline: `Finished: ${oneLine(title, 300)}`.replace(/: $/, ""), detail: oneLine(text, 300) },
      ]);
    }),
  );
});

test("lines come out the same wherever their bytes were cut", async () => {
  const line = fc.string({ unit: "grapheme" }).filter((text) => !text.startsWith("\ufeff"));
  await holds(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 7 }), (lines, size) => {
      const bytes = Buffer.from(lines.map((each) => `${each}\n`).join(""));
      const split = createLineSplitter();
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      expect(chunks.flatMap((chunk) => split(chunk))).toEqual(lines);
    }),
  );
});

test("a number as any country writes it is read rightly or refused, never misread", async () => {
  const locale = fc.constantFrom("en-US", "de-DE", "fr-FR", "de-CH", "ar-EG", "hi-IN", "ja-JP-u-nu-fullwide");
  await holds(
    fc.property(fc.integer({ min: -1e9, max: 1e9 }), locale, (cents, country) => {
      const reading = readNumber((cents / 100).toLocaleString(country, { minimumFractionDigits: 2 }), false);
      if (country !== "hi-IN" || "value" in reading) expect(reading).toEqual({ value: cents / 100 });
    }),
  );
});

test("whatever an agent gives relay_tool is read, or refused by name", async () => {
  const given = (names: string[]) =>
    fc.dictionary(fc.constantFrom(...names, "surplus"), fc.oneof(fc.jsonValue(), hostileText));
  for (const [name, action] of Object.entries(actions)) {
    const names = Object.keys(action.input.shape);
    const isReadOrNamed = (input: Record<string, unknown>) => {
      try {
        expect(names).toEqual(expect.arrayContaining(Object.keys(readInput(name, action, input).input)));
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        expect([...names, "surplus"]).toContain(/^\w+/.exec(error.message)?.[0] ?? "");
      }
    };
    await fc.assert(fc.property(given(names), isReadOrNamed), { seed: 9, numRuns: 20 });
  }
});
