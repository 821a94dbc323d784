import { close, follow, look, press, see, send, signIn } from "./browser.mjs";

await signIn();
await follow("Providers");
await see("li:has-text('vllm/small')");
await look("local");
await press("Use");
await see("h1:text-is('New session')");
await send("hello");
await see(".prose:has-text('A local answer')");
await close();
