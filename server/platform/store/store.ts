import type { Database, SQLQueryBindings, Statement } from "bun:sqlite";
import { logged } from "../config/log.ts";
import { watchWriteAheadLog } from "./write-ahead-log.ts";

type Value = SQLQueryBindings | undefined;

/** `lazy` skips the sync to disk. Use it for data that may be lost in a power cut, such as streamed text. */
export type Durability = "synced" | "lazy";

export type Store = ReturnType<typeof createStore>;

interface Transaction {
  steps: Map<string, () => void>;
  effects: Map<unknown, () => void>;
}

export function createStore(db: Database) {
  // Bun's own cache holds only twenty statements.
  const statements = new Map<string, Statement>();
  const dueEffects: (() => void)[] = [];
  const writeAheadLog = watchWriteAheadLog(db);
  let transaction: Transaction | undefined;
  let durability: Durability = "synced";
  let runningEffects = false;
  let onSyncedChange: (() => void) | undefined;

  function prepared(sql: string): Statement {
    const statement = statements.get(sql) ?? db.prepare(sql);
    statements.set(sql, statement);
    return statement;
  }

  function finalizeStatements(): void {
    for (const statement of statements.values()) statement.finalize();
    statements.clear();
  }

  function current(): Transaction {
    if (!transaction) throw new Error("This must run inside store.commit");
    return transaction;
  }

  function get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return (prepared(sql).get(...values) as Row | null) ?? undefined;
  }

  /** For a statement that always gives a row, such as a count or an insert with `RETURNING`. */
  function one<Row>(sql: string, ...values: Value[]): Row {
    return prepared(sql).get(...values) as Row;
  }

  /** Returns how many rows changed. */
  function run(sql: string, ...values: Value[]): number {
    return commit(() => prepared(sql).run(...values).changes);
  }

  const changedRows = (): number => one<{ rows: number }>("SELECT total_changes() AS rows").rows;

  /** Runs `change` in a transaction. Inside another transaction, it joins that one. */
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
    writeAheadLog.noteCommit();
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

  function meta(key: string): string | undefined {
    return get<{ value: string }>("SELECT value FROM meta WHERE key = ?", key)?.value;
  }

  return {
    meta,
    get,
    one,
    all: <Row>(sql: string, ...values: Value[]): Row[] => prepared(sql).all(...values) as Row[],
    run,
    commit,
    changedRows,
    /** Runs `step` at the end of this transaction, once for each key. */
    beforeCommit: (key: string, step: () => void): void => void current().steps.set(key, step),
    /**
     * Runs `effect` once this transaction is stored, and never if it is rolled back.
     * Of several with the same key, only the last runs.
     */
    afterCommit(effect: () => void, key?: string): void {
      const { effects } = current();
      effects.delete(key);
      effects.set(key ?? Symbol(), effect);
    },
    /** Runs `step` at the very end of every synced transaction that has changed a row. */
    onSyncedChange(step: () => void): void {
      onSyncedChange = step;
    },
    /** Reads a value from `meta`. If it is missing, stores what `make` returns. */
    constant(key: string, make: () => string): string {
      const kept = meta(key);
      if (kept !== undefined) return kept;
      const value = make();
      run("INSERT INTO meta (key, value) VALUES (?, ?)", key, value);
      return value;
    },
    /** The size of the database, less its free pages. */
    usedBytes: (): number =>
      one<{ bytes: number }>(
        `SELECT (page_count - freelist_count) * page_size AS bytes
         FROM pragma_page_count, pragma_freelist_count, pragma_page_size`,
      ).bytes,
    /** Rewrites the file and empties the write-ahead log. False if a reader in another program prevents the latter. */
    vacuum(): boolean {
      db.run("VACUUM");
      return one<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)").busy === 0;
    },
    releaseMemory(): void {
      finalizeStatements();
      db.run("PRAGMA shrink_memory");
    },
    close(): void {
      writeAheadLog.stop();
      finalizeStatements();
      db.close();
    },
  };
}
