export const everywhere = `
-- Terminal sessions


-- Peers


-- Schedules

SELECT 1;
`;
