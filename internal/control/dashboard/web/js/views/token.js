/** @import {View} from '../dom.js' */
import { setToken, token } from '../api.js';
import { h } from '../dom.js';
import { refresh } from '../refresh.js';
import { state } from '../state.js';

/** @returns {View} */
export function tokenForm() {
  return h('main.gate', null, h('form.card', { onsubmit },
    h('h1', null, h('img', { src: 'dashboard/icon.svg', alt: '' }), 'Tappet'),
    h('label', { for: 'token' }, 'Token'),
    h('input', { id: 'token', name: 'token', type: 'password', required: true, autofocus: true, autocomplete: 'current-password' }),
    h('p.refused', { role: 'alert' }, token() && `The control plane did not accept that token: ${state.trouble}.`),
    h('button.primary', null, 'Open the dashboard'),
    h('p.note', null, 'Any from ', h('code', null, 'tappet token create'), ' that may read, or the control plane’s own. This tab keeps it until you close it.')));
}

/** @param {SubmitEvent & {target: HTMLFormElement}} event */
function onsubmit(event) {
  event.preventDefault();
  setToken(String(new FormData(event.target).get('token')));
  event.target.reset();
  // An earlier token's data must not show under this one.
  if (state.status) location.reload();
  else refresh();
}
