import { type DBSchema, type IDBPDatabase, openDB } from "idb";

/** Opens a database at first use, and again after the browser or a newer version has closed it. */
export function database<Schema extends DBSchema>(
  name: string,
  version: number,
  upgrade: (db: IDBPDatabase<Schema>) => void,
): () => Promise<IDBPDatabase<Schema>> {
  let connection: Promise<IDBPDatabase<Schema>> | undefined;

  function forget(): void {
    connection = undefined;
  }

  async function open(): Promise<IDBPDatabase<Schema>> {
    try {
      const db: IDBPDatabase<Schema> = await openDB<Schema>(name, version, {
        upgrade,
        terminated: forget,
        blocking() {
          db.close();
          forget();
        },
      });
      return db;
    } catch (error) {
      forget();
      throw error;
    }
  }

  return () => {
    connection ??= open();
    return connection;
  };
}
