/**
 * A preview's token where it stands in a link, as the first label of a host, or after the word "token".
 * Anywhere else, 32 hex digits are a hash or an id.
 */
export const PREVIEW_TOKEN =
  /(?<=:\/\/|\/\.beckon\/|\/api\/previews\/|\btoken\W{1,4})[0-9a-f]{32}\b|(?<![\w/.-])[0-9a-f]{32}(?=\.[\w-]+[.:]\w)/;

/** In each, the first group is what comes before the secret, and stays. */
const SHAPES = [
  /()\bbeckon_[\w-]{40,}/g,
  /(\b(?:Bearer|Basic)\s+)[\w.~+/=-]{16,}/gi,
  /(\/signin#)[\w-]+/g,
  /(:\/\/)[^\s/@]+(?=@)/g,
  // Vendors' keys, and JSON web tokens.
  /()\b(?:sk-|xai-|gh[opsu]_|github_pat_|AIza|tskey-|eyJ)[\w.-]{16,}/g,
  new RegExp(`()(?:${PREVIEW_TOKEN.source})`, "g"),
  /((?:key|token|secret|password)["']?\s?[=:]\s?["']?)[^\s"'&,;]{12,}/gi,
];

/** For text that is logged but not ours, such as a library's error or a tunnel's output. */
export function maskSecrets(text: string): string {
  return SHAPES.reduce((masked, shape) => masked.replace(shape, "$1[secret]"), text);
}
