/** OCSP messages (RFC 6960), for the lab's responder and for stapling. */
import { createHash, type X509Certificate } from "node:crypto";
import * as ocsp from "@peculiar/asn1-ocsp";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import { AlgorithmIdentifier } from "@peculiar/asn1-x509";
import { HOUR_MS } from "../../common/durations.ts";
import { fieldsOf, type Identity } from "./certificate.ts";
import type { Chain } from "./chain.ts";
import { signatureAlgorithm, signBytes } from "./keys.ts";

const SHA1 = "1.3.14.3.2.26";

const sha1 = (bytes: ArrayBuffer) => createHash("sha1").update(new Uint8Array(bytes)).digest();
const keyHash = (certificate: X509Certificate) =>
  sha1(fieldsOf(certificate).subjectPublicKeyInfo.subjectPublicKey);
const encode = (message: object) => Buffer.from(AsnConvert.serialize(message));
// RFC 5280 forbids fractions of a second.
const hoursFromNow = (hours: number) => new Date(Math.floor((Date.now() + hours * HOUR_MS) / 1000) * 1000);

const ocspAddress = (certificate: X509Certificate): string | undefined =>
  /^OCSP - URI:(\S+)$/m.exec(certificate.infoAccess ?? "")?.[1];

/** Vouches for any certificate of a known issuer: the lab revokes nothing. */
export function answerOcsp(request: Buffer, issuers: readonly Identity[]): Buffer {
  const certID = AsnConvert.parse(request, ocsp.OCSPRequest).tbsRequest.requestList[0]?.reqCert;
  const issuer = issuers.find(
    ({ certificate }) => certID && keyHash(certificate).equals(new Uint8Array(certID.issuerKeyHash.buffer)),
  );
  if (!issuer) return encode(new ocsp.OCSPResponse({ responseStatus: ocsp.OCSPResponseStatus.unauthorized }));
  const certStatus = new ocsp.CertStatus({ good: null });
  const tbsResponseData = new ocsp.ResponseData({
    responderID: new ocsp.ResponderID({ byName: fieldsOf(issuer.certificate).subject }),
    producedAt: hoursFromNow(0),
    responses: [
      new ocsp.SingleResponse({
        certID,
        certStatus,
        thisUpdate: hoursFromNow(-1),
        nextUpdate: hoursFromNow(96),
      }),
    ],
  });
  const basic = new ocsp.BasicOCSPResponse({
    tbsResponseData,
    signatureAlgorithm: signatureAlgorithm(issuer.key),
    signature: signBytes(AsnConvert.serialize(tbsResponseData), issuer.key),
  });
  const responseBytes = new ocsp.ResponseBytes({
    responseType: ocsp.id_pkix_ocsp_basic,
    response: new OctetString(encode(basic)),
  });
  return encode(new ocsp.OCSPResponse({ responseStatus: ocsp.OCSPResponseStatus.successful, responseBytes }));
}

/** Asks the leaf's responder for a response to staple. */
export async function fetchStaple({ root, certificates: [leaf, issuer = root] }: Chain): Promise<Buffer> {
  const address = ocspAddress(leaf);
  if (!address || !issuer) {
    throw new Error("stapling needs a leaf with an OCSP address, followed by its issuer. Turn stapling off.");
  }
  const reqCert = new ocsp.CertID({
    hashAlgorithm: new AlgorithmIdentifier({ algorithm: SHA1, parameters: null }),
    issuerNameHash: new OctetString(sha1(AsnConvert.serialize(fieldsOf(issuer).subject))),
    issuerKeyHash: new OctetString(keyHash(issuer)),
    serialNumber: fieldsOf(leaf).serialNumber,
  });
  const tbsRequest = new ocsp.TBSRequest({ requestList: [new ocsp.Request({ reqCert })] });
  const response = await fetch(address, {
    method: "POST",
    headers: { "content-type": "application/ocsp-request" },
    body: encode(new ocsp.OCSPRequest({ tbsRequest })),
    signal: AbortSignal.timeout(10_000),
  }).catch(() => undefined);
  const staple = response?.ok ? Buffer.from(await response.arrayBuffer()) : undefined;
  if (staple && AsnConvert.parse(staple, ocsp.OCSPResponse).responseBytes) return staple;
  throw new Error(`the OCSP responder at ${address} gave nothing to staple. Check that it is reachable.`);
}
