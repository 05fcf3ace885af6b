export const search = `
  SELECT 1;
  `;
