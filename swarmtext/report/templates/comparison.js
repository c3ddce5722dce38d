{% include "base.js" %}

start();
