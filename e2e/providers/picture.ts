/** Stripes, 64 pixels square: some agents drop an image that is smaller. */
export const PNG = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQAAAACCEkxzAAAAEklEQVR4nGP4AAUMo4xRBukMACHk4BCHHeCuAAAAAElFTkSuQmCC",
);

/** Noise of twelve megapixels, as a JPEG of over 6 MB. */
export function largePhoto(): Promise<Uint8Array> {
  const [width, height] = [1000, 750];
  const bmp = Buffer.alloc(54 + width * height * 3);
  for (let at = 54, seed = 1; at < bmp.length; at++) {
    seed = (seed * 48271) % 2147483647;
    bmp[at] = seed % 256;
  }
  bmp.write("BM");
  const header = { 2: bmp.length, 10: 54, 14: 40, 18: width, 22: height, 26: 1 + (24 << 16) };
  for (const [at, value] of Object.entries(header)) bmp.writeUInt32LE(value, Number(at));
  return new Bun.Image(bmp).resize(4000, 3000).jpeg({ quality: 92 }).bytes();
}

/** Only the box that names the format, which no system can decode. */
export const HEIC = Buffer.from("\0\0\0\x18ftypheic\0\0\0\0mif1heic", "latin1");
