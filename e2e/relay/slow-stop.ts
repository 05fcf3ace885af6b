// Preloaded into `beckon`: a server takes a moment to stop, as on a busy machine, so timers that are due fire meanwhile.
const serve = Bun.serve;

Bun.serve = (options) => {
  const server = serve(options);
  const stop = server.stop.bind(server);
  server.stop = (force) => stop(force).then(() => Bun.sleep(20));
  return server;
};
