mode: none
uri: null
