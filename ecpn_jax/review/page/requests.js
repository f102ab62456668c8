// Talks to the server. Addresses are relative to the page's, which holds the token.

export class Unreachable extends Error {
  message =
    "The server has stopped. Every edit that you saw is saved. " +
    "To go on, run ecpn review again and open the address that it prints.";
}

async function fetched(path, query, options) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, options).catch(() => null);
  if (!response || response.status === 403) throw new Unreachable();
  if (response.status === 422) throw new Error((await response.json()).error);
  if (!response.ok) throw new Error("That failed. The terminal in which ecpn review runs says why.");
  return response;
}

export const getJson = async (path, query = {}) => (await fetched(path, query)).json();
export const getBitmap = async (path, query) => createImageBitmap(await (await fetched(path, query)).blob());

export async function post(path, query, body) {
  const options = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  return (await fetched(path, query, options)).json();
}
