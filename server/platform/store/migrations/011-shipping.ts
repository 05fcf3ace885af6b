export const shipping = `
-- Jobs


-- Shipping
SELECT 1;
`;
