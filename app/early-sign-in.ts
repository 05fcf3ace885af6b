// The first script of the page that a sign-in link opens. The sign-in screen takes the outcome from here.

export interface EarlySignIn {
  secret: string;
  response: Promise<Response>;
}

declare global {
  var earlySignIn: EarlySignIn | undefined;
}

const secret = location.hash.slice(1);
if (secret) {
  const response = fetch("/api/signin", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ secret }),
  });
  // It may fail before the screen awaits it, which must not count as an unhandled rejection.
  void Promise.allSettled([response]);
  self.earlySignIn = { secret, response };
}
