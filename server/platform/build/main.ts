// A program: builds the app, the relay and the worker into the folder that its argument names.
import { buildApp } from "./app.ts";
import { buildRelay, buildWorker } from "./bundles.ts";

const folder = process.argv[2];
if (!folder) throw new Error("Name the folder to build into.");
await Promise.all([buildApp(folder), buildRelay(folder), buildWorker(folder)]);
