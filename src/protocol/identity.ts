import { createPrivateKey, createPublicKey, generateKeyPairSync, randomBytes, sign, verify } from "node:crypto";

/** A bridge's id is its Ed25519 public key, so whoever holds a pairing record can check a proof. */
export interface Identity {
  bridgeId: string;
  identityKey: string;
}

export function newIdentity(): Identity {
  const { x, d } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  return { bridgeId: String(x), identityKey: String(d) };
}

export function randomSecret(): string {
  return randomBytes(32).toString("base64url");
}

const statement = (nonce: string): Buffer => Buffer.from(`pikobot-browser-bridge challenge ${nonce}`);
const jwk = (bridgeId: string) => ({ kty: "OKP", crv: "Ed25519", x: bridgeId });

export function prove({ bridgeId, identityKey }: Identity, nonce: string): string {
  const key = createPrivateKey({ key: { ...jwk(bridgeId), d: identityKey }, format: "jwk" });
  return sign(null, statement(nonce), key).toString("base64url");
}

export function isProof(bridgeId: string, nonce: string, proof: string): boolean {
  try {
    const key = createPublicKey({ key: jwk(bridgeId), format: "jwk" });
    return verify(null, statement(nonce), key, Buffer.from(proof, "base64url"));
  } catch {
    return false;
  }
}
