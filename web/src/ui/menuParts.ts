// The chunk with the menus' library, which is an eighth of what the page would otherwise load before a first keystroke.

export { DropdownMenu as Radix } from "radix-ui";
