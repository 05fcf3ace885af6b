/** On the answers of a relay and of a worker's bridge, so that a preview never publishes either. */
export const OWN_HEADER = "x-beckon";
