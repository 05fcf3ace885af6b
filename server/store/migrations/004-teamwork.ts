export const teamwork = `
  SELECT 1;
  `;
