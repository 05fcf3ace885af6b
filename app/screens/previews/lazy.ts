import { lazy } from "../../ui/lazy.tsx";

export const PreviewsSheet = lazy(async () => (await import("./previews-sheet.tsx")).PreviewsSheet);
