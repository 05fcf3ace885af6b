export const previews = "SELECT 1";
