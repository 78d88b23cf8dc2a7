// How the worker says no. The body has the shape of an OAuth error (RFC 6749, section 5.2) on every route of our own.

export class Refusal extends Error {
  readonly status: number;
  readonly code: string;
  readonly headers: Record<string, string>;

  constructor(status: number, code: string, message: string, headers: Record<string, string> = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.headers = headers;
  }

  toResponse(): Response {
    const { status, headers } = this;
    return Response.json({ error: this.code, error_description: this.message }, { status, headers });
  }
}
