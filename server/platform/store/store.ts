import type { Database, SQLQueryBindings, Statement } from "bun:sqlite";
import { logged } from "../config/log.ts";

type Value = SQLQueryBindings | undefined;

/** `lazy` skips the sync to disk: right for what a power cut would end anyway, such as streamed text. */
export type Durability = "synced" | "lazy";

export interface Store {
  get<Row>(sql: string, ...values: Value[]): Row | undefined;
  all<Row>(sql: string, ...values: Value[]): Row[];
  /** For a statement that always gives a row, such as a count or an insert with `RETURNING`. */
  one<Row>(sql: string, ...values: Value[]): Row;
  /** Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number;
  /** Runs `change` in a transaction. Inside another, it joins that one. */
  commit<T>(change: () => T, durability?: Durability): T;
  /** Runs `step` at the end of this transaction, once for each key. */
  beforeCommit(key: string, step: () => void): void;
  /**
   * Runs `effect` once this transaction is stored, and never if it is rolled back.
   * Of several with the same key, only the last runs.
   */
  afterCommit(effect: () => void, key?: string): void;
  /** Runs `step` at the very end of every synced transaction that has changed a row. */
  onSyncedChange(step: () => void): void;
  /** A value that is made once and kept for good. */
  constant(key: string, make: () => string): string;
  /** The size of the database, less its free pages. */
  usedBytes(): number;
  /** Writes the file anew and empties its log. False if another program is reading, and so holds on to the log. */
  vacuum(): boolean;
  close(): void;
}

interface Transaction {
  steps: Map<string, () => void>;
  effects: Map<unknown, () => void>;
}

export function createStore(db: Database): Store {
  // Bun's own cache holds only twenty statements.
  const statements = new Map<string, Statement>();
  const dueEffects: (() => void)[] = [];
  let transaction: Transaction | undefined;
  let durability: Durability = "synced";
  let runningEffects = false;
  let onSyncedChange: (() => void) | undefined;

  function prepared(sql: string): Statement {
    const statement = statements.get(sql) ?? db.prepare(sql);
    statements.set(sql, statement);
    return statement;
  }

  function current(): Transaction {
    if (!transaction) throw new Error("This must run inside store.commit");
    return transaction;
  }

  const changedRows = (): number => store.one<{ rows: number }>("SELECT total_changes() AS rows").rows;

  function commit<T>(change: () => T, wanted: Durability = "synced"): T {
    if (transaction) return change();
    if (wanted !== durability) db.run(`PRAGMA synchronous = ${wanted === "synced" ? "FULL" : "NORMAL"}`);
    durability = wanted;

    const { steps, effects }: Transaction = { steps: new Map(), effects: new Map() };
    prepared("BEGIN IMMEDIATE").run();
    transaction = { steps, effects };
    let result: T;
    try {
      const before = changedRows();
      result = change();
      for (const step of steps.values()) step();
      if (wanted === "synced" && changedRows() > before) onSyncedChange?.();
      prepared("COMMIT").run();
    } catch (error) {
      if (db.inTransaction) prepared("ROLLBACK").run();
      throw error;
    } finally {
      transaction = undefined;
    }
    runEffects(effects.values());
    return result;
  }

  /** An effect may commit again; the new effects then wait their turn, so all run in the order of their commits. */
  function runEffects(effects: Iterable<() => void>): void {
    for (const effect of effects) dueEffects.push(effect);
    if (runningEffects) return;
    runningEffects = true;
    for (const effect of dueEffects) logged("announcing a change", effect)();
    dueEffects.length = 0;
    runningEffects = false;
  }

  const store: Store = {
    get: <Row>(sql: string, ...values: Value[]) => (prepared(sql).get(...values) as Row | null) ?? undefined,
    one: <Row>(sql: string, ...values: Value[]) => prepared(sql).get(...values) as Row,
    all: <Row>(sql: string, ...values: Value[]) => prepared(sql).all(...values) as Row[],
    run: (sql, ...values) => commit(() => prepared(sql).run(...values).changes),
    commit,
    beforeCommit: (key, step) => void current().steps.set(key, step),
    afterCommit(effect, key) {
      const { effects } = current();
      effects.delete(key);
      effects.set(key ?? Symbol(), effect);
    },
    onSyncedChange(step) {
      onSyncedChange = step;
    },
    constant(key, make) {
      const kept = store.get<{ value: string }>("SELECT value FROM meta WHERE key = ?", key);
      if (kept) return kept.value;
      const value = make();
      store.run("INSERT INTO meta (key, value) VALUES (?, ?)", key, value);
      return value;
    },
    usedBytes: () =>
      store.one<{ bytes: number }>(
        `SELECT (page_count - freelist_count) * page_size AS bytes
         FROM pragma_page_count, pragma_freelist_count, pragma_page_size`,
      ).bytes,
    vacuum() {
      db.run("VACUUM");
      return store.one<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)").busy === 0;
    },
    close() {
      for (const statement of statements.values()) statement.finalize();
      db.close();
    },
  };
  return store;
}
