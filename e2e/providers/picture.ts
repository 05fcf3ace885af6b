/** Stripes, 64 pixels square: some agents drop an image that is smaller. */
export const PNG = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQAAAACCEkxzAAAAEklEQVR4nGP4AAUMo4xRBukMACHk4BCHHeCuAAAAAElFTkSuQmCC",
);
