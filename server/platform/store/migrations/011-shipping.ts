export const shipping = `
-- Jobs


-- Shipping
`;
