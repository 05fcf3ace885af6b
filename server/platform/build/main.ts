// A program: builds the app and the relay into the folder that its argument names.
import { buildApp } from "./app.ts";
import { buildRelay } from "./relay-bundle.ts";

const folder = process.argv[2];
if (!folder) throw new Error("Name the folder to build into.");
await Promise.all([buildApp(folder), buildRelay(folder)]);
