// Offers the browser's own time zone, which is nearly always the shop's.

const select = document.getElementById("id_time_zone");
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

if (select.value !== zone && [...select.options].some(({ value }) => value === zone)) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "link", textContent: `Use ${zone}, as your browser does` });
  button.addEventListener("click", () => {
    select.value = zone;
    select.focus();
    button.remove();
  });
  document.getElementById("id_time_zone_helptext").append(" ", button);
}
