import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A server's certificate that is signed by itself. `name` is such as `IP:127.0.0.1` or `DNS:relay.test`. */
export function selfSigned(folder: string, name: string) {
  const [keyFile, certFile] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const words = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test";
  const extensions = `-addext subjectAltName=${name} -addext basicConstraints=critical,CA:FALSE`;
  execFileSync("openssl", [...`${words} ${extensions}`.split(" "), "-keyout", keyFile, "-out", certFile], {
    stdio: "pipe",
  });
  return { keyFile, certFile, key: readFileSync(keyFile), cert: readFileSync(certFile) };
}
