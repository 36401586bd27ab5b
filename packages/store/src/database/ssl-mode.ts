/**
 * To `psql`, `require` and `prefer` encrypt without checking the certificate, while `pg` checks it unless it is told to do
 * as libpq does. It is told for these two only, since that would also refuse `verify-ca` with no root and ignore `no-verify`.
 */
export function withLibpqSslMode(url: string): string {
  const isAffected = /[?&]sslmode=(require|prefer)(&|$)/.test(url) && !/[?&]uselibpqcompat=/.test(url);
  return isAffected ? `${url}&uselibpqcompat=true` : url;
}
