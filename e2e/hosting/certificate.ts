import { join } from "node:path";

/** A self-signed certificate. `NODE_EXTRA_CA_CERTS` makes a command trust it. */
export function makeCertificate(folder: string, names: string[]): { cert: string; key: string } {
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const { exitCode, stderr } = Bun.spawnSync([
    ...["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", "/CN=Beckon test"],
    ...["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-out", cert, "-keyout", key],
    ...["-addext", `subjectAltName=${names.map((name) => `DNS:${name}`).join(",")}`],
  ]);
  if (exitCode !== 0) throw new Error(`openssl failed: ${stderr}`);
  return { cert, key };
}
