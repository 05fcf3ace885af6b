const SMALLEST = 0.01;

/** An agent may name any currency, and Intl throws on one that is not three letters. */
export function money({ amount, currency }: { amount: number; currency: string }): string {
  if (!/^[a-z]{3}$/i.test(currency)) return `${amount.toFixed(2)} ${currency}`;
  const { format } = new Intl.NumberFormat(undefined, { style: "currency", currency });
  return amount > 0 && amount < SMALLEST ? `Under ${format(SMALLEST)}` : format(amount);
}
