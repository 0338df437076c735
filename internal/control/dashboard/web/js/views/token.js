/** @import {View} from '../dom.js' */
import { setToken, token } from '../api.js';
import { h } from '../dom.js';
import { refresh } from '../refresh.js';

/** @returns {View} */
export function tokenForm() {
  return h('main.gate', null, h('form.card', { onsubmit },
    h('h1', null, h('img', { src: 'dashboard/icon.svg', alt: '' }), 'Tappet'),
    h('label', { for: 'token' }, 'Admin token'),
    h('input', { id: 'token', name: 'token', type: 'password', required: true, autofocus: true, autocomplete: 'current-password' }),
    h('p.refused', { role: 'alert' }, token() && 'The control plane did not accept that token.'),
    h('button.primary', null, 'Open the dashboard'),
    h('p.note', null, 'It is the one in the control plane’s ', h('code', null, '--token-file'), ' or ', h('code', null, 'TAPPET_TOKEN'), '. This tab keeps it until you close it.')));
}

/** @param {SubmitEvent & {target: HTMLFormElement}} event */
function onsubmit(event) {
  event.preventDefault();
  setToken(String(new FormData(event.target).get('token')));
  event.target.reset();
  refresh();
}
