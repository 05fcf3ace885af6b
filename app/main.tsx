import { render } from "preact";

render(<h1>Beckon</h1>, document.body);
