// Importing these would add a tenth to the relay's start, which needs none of them. They load at first use.
export const nodeNet = (): typeof import("node:net") => process.getBuiltinModule("node:net");
export const nodeCrypto = (): typeof import("node:crypto") => process.getBuiltinModule("node:crypto");
export const nodeZlib = (): typeof import("node:zlib") => process.getBuiltinModule("node:zlib");
