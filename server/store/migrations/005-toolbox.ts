export const toolbox = `
  SELECT 1;
  `;
