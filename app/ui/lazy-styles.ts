// Importing this file applies lazy-styles.css. A constructed style sheet applies at once, and the
// Content-Security-Policy need not allow any more sources of style for it.

/** The bundled style sheet, filled in by the bundler. */
declare const LAZY_STYLES: string;

export const lazyStyles = new CSSStyleSheet();
lazyStyles.replaceSync(LAZY_STYLES);
document.adoptedStyleSheets.push(lazyStyles);
